"""What every other folder shares: pages, errors and limits."""
