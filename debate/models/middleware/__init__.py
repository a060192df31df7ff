"""What every call goes through: the cache, the meter, retries and limits."""
