"""The parts of a forecasting model that surround its network."""
