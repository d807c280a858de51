"""`./dev bench`, which needs only the standard library, and two checks against real times: accuracy and closed_loop."""
