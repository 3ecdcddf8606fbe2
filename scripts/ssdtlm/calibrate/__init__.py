"""`ssdtlm calibrate`: fit a drive to measurements, and predict those that it was not fitted to."""
