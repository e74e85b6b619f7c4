"""The model's child process. Only this package imports torch and transformers."""
