"""Tables, pictures and the validation report."""
