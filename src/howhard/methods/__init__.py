"""One package per method. Each turns inputs into a `Run`."""
