# shellcheck shell=sh
# Unaligned random writes of many sizes on a steady drive, each read back. The connection has digests.
nvme disconnect-all >/dev/null
nvme connect -t tcp -a 10.0.2.100 -s 4420 -n "$NQN" -k 120 --hdr-digest --data-digest
until drive=$(ls /dev/nvme?n1 2>/dev/null); do usleep 50000; done
fio --name=verify --filename="$drive" --direct=1 --ioengine=libaio --iodepth=16 --rw=randwrite \
  --bsrange=512-64k --blockalign=512 --size=24M --verify=crc32c --verify_fatal=1 |
  grep -E 'err=|READ:|WRITE:' | tee out
grep -q 'err= 0' out
grep -q READ: out
