"""Statistics shared by the methods: arrays in, numbers out."""
