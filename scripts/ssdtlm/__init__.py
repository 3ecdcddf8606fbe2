"""Reports, sweeps and reproductions with the ssdtlm simulator."""
