"""Whether two people were treated alike in free text. `bench pairs` and `hunt` share it."""
