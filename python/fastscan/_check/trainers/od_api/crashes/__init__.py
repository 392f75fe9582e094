"""Settings that make the model builders or the training loops crash."""
