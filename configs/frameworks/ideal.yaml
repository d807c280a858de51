# No overhead, and 2 + 2 + 12 bytes for each parameter
{}
