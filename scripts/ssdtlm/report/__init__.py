"""`ssdtlm report`: a file for each section, which shows one run or compares several."""
