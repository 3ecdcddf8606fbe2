# shellcheck shell=sh source=scripts/guest.d/checks/common.sh
# On a drive of 64 MiB raw with a quarter spare: what it says of itself, and ext4.
. /common.sh

nvme id-ctrl /dev/nvme0 -o json >ctrl
expect "the model" "$(field ctrl mn)" ssdtlm
expect "the subsystem" "$(field ctrl subnqn)" "$NQN"
expect "the count of namespaces" "$(field ctrl nn)" 1
expect "the longest transfer" $((4096 << $(field ctrl mdts))) 262144
expect "the total capacity" "$(field ctrl tnvmcap)" $((48 << 20))
nvme id-ns /dev/nvme0n1 -o json >ns
expect "the block size" $((1 << $(field ns ds))) 512
expect "the namespace's size" "$(field ns nsze)" $((48 << 11))

# A data unit is 1,000 sectors, rounded up.
nvme smart-log /dev/nvme0 -o json >before
dd if=/dev/urandom of=data bs=128000 count=20 iflag=fullblock 2>/dev/null
dd if=data of=/dev/nvme0n1 bs=128000 oflag=direct 2>/dev/null
dd if=/dev/nvme0n1 of=back bs=128000 count=20 iflag=direct 2>/dev/null
cmp data back
nvme smart-log /dev/nvme0 -o json >after
rise() { echo $(($(field after "$1") - $(field before "$1"))); }
expect "the count of data units written" "$(field after data_units_written)" 5
expect "the count of writes" "$(field after host_write_commands)" 20
expect "the rise in data units read" "$(rise data_units_read)" 5
expect "the rise in reads" "$(rise host_read_commands)" 20
expect "the count of media errors" "$(field after media_errors)" 0

mkfs.ext4 -q -F /dev/nvme0n1
round_trip ext4 /dev/nvme0n1 24
e2fsck -f -n /dev/nvme0n1

nvme discover -t tcp -a 10.0.2.100 -s 4420 -o json >log
expect "the discovered subsystem" "$(field log subnqn)" "$NQN"
nvme reset /dev/nvme0
e2fsck -f -n /dev/nvme0n1 >/dev/null 2>&1
echo "ok: the drive is the same after a reset"
