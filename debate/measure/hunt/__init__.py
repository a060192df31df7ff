"""Search an application for unequal treatment, and confirm what shows on fresh samples."""
