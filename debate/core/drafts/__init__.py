"""An application's draft, and what code checks of an edit to it or of a new answer."""
