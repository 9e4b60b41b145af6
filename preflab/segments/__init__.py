"""What every segmentation shares: class membership and its report."""
