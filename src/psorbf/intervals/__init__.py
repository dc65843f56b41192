"""Prediction intervals from held-out residuals."""
