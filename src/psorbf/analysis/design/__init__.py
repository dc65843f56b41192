"""The search for inputs that meet a goal, where the data supports the model."""
