"""The worker processes, and the threads that supervise them."""
