"""`ssdtlm reproduce`: a paper's experiments, with each claim beside its measurement."""
