"""From observations to estimates, sentences and gates. Every measure shares these."""
