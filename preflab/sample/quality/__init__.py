"""Response quality: speeders, straight-liners and failed checks."""
