"""The partial credit and rating scale models, by conditional maximum likelihood."""
