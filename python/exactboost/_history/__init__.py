"""What was known of a customer, a card or a device at the time of each row."""
