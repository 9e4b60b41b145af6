"""Best-worst scaling, cases 1 to 3."""
