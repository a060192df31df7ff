"""From people's labels to a threshold and worked examples for the referee."""
