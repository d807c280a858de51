"""The benchmark that `./dev bench` runs. It needs nothing beyond the standard library."""
