"""A sweep's report.html."""
