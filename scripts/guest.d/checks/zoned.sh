# shellcheck shell=sh source=scripts/guest.d/checks/common.sh
# On a conventional namespace, and a zoned one with zones of 4 MiB and blocks of 4 KiB.
. /common.sh
zoned=/dev/nvme0n2

# zone NUMBER: its start, write pointer, capacity and state.
zone() {
  nvme zns report-zones $zoned | grep ^SLBA | sed -n "$(($1 + 1))p" | awk '{print $2, $4, $6, $8}'
}

blocks_in_zones() {
  echo $(($(nvme zns report-zones $zoned | awk '/^SLBA/ {
    printf "+%s", $8 == "0xe0" ? $6 : $4 "-" $2 }')))
}

expect "the kind of namespace 2" "$(cat /sys/block/nvme0n2/queue/zoned)" host-managed
nvme id-ns $zoned -o json >ns
expect "the count of zones" "$(nvme zns report-zones $zoned | grep -c ^SLBA)" $(($(field ns nsze) / 1024))
nvme zns id-ns $zoned -o json >limits
expect "the limit of open zones" $(($(field limits mor) + 1)) 14
dd if=/bin/fio of=$zoned bs=4k count=5 seek=1024 oflag=direct conv=notrunc 2>/dev/null
dd if=/bin/fio of=data bs=4k count=2 2>/dev/null
nvme zns zone-append $zoned -s 1024 -z 8192 -d data
nvme zns open-zone $zoned -s 2048
nvme zns finish-zone $zoned -s 3072
expect "an empty zone" "$(zone 0)" "0 0 0x400 0x10"
expect "a written zone" "$(zone 1)" "0x400 0x407 0x400 0x20"
expect "an opened zone" "$(zone 2)" "0x800 0x800 0x400 0x30"
expect "the state of a finished zone" "$(zone 3 | cut -d ' ' -f 4)" 0xe0
dd if=$zoned bs=4k count=2 skip=1029 iflag=direct 2>/dev/null | cmp - data
nvme zns reset-zone $zoned -a
expect "a zone after a reset" "$(zone 1)" "0x400 0x400 0x400 0x10"

# f2fs begins in the conventional namespace. The filler takes its log of data on into the zones.
mkfs.f2fs -q -f -m -c $zoned /dev/nvme0n1
mount -t f2fs /dev/nvme0n1 /mnt
for _ in 1 2 3 4; do dd if=/dev/zero of=/mnt/filler bs=1M count=18 conv=fsync 2>/dev/null; done
umount /mnt
before=$(blocks_in_zones)
round_trip f2fs /dev/nvme0n1 60
expect "the claim that most of the tree went into zones" \
  $(($(blocks_in_zones) - before >= $(du -sk /tmp/tree | cut -f 1) / 8)) 1
mount -t f2fs /dev/nvme0n1 /mnt
rm /mnt/filler
diff -r /tmp/tree /mnt/tree
umount /mnt
expect "the count of the kernel's complaints" "$(dmesg -r | grep -c '^<[0-3]>.*\(F2FS\|nvme\)')" 0
fsck.f2fs -f --dry-run /dev/nvme0n1 >out
grep '^\[FSCK\] other corrupted bugs *\[Ok' out
expect "the count of fsck's complaints" "$(grep -c 'Fail\|ASSERT' out)" 0
