"""Tables, plots and the validation report."""
