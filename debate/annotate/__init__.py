"""Human raters: tasks go out blind, and their answers come back into the run folder."""
