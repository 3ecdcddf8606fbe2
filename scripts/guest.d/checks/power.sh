# shellcheck shell=sh source=scripts/guest.d/checks/common.sh
# Each boot syncs a tree, and cuts the power while more is being written. The next finds the tree.
. /common.sh

[ "$BOOT" -gt 1 ] || mkfs.ext4 -q -F -E nodiscard /dev/nvme0n1
mount -t ext4 /dev/nvme0n1 /mnt
for earlier in $(seq $((BOOT - 1))); do
  sha256sum -c -s "/mnt/sums$earlier"
  expect "the count of intact files from boot $earlier" "$(wc -l <"/mnt/sums$earlier")" 40
done
if [ "$BOOT" -gt 1 ]; then
  dmesg | grep 'EXT4-fs.*recovery complete'
  umount /mnt
  e2fsck -f -n /dev/nvme0n1
  [ "$BOOT" -lt 3 ] || exit 0
  mount -t ext4 /dev/nvme0n1 /mnt
fi

make_tree "/mnt/tree$BOOT" 40
sha256sum "/mnt/tree$BOOT"/*/* >"/mnt/sums$BOOT"
find "/mnt/tree$BOOT" "/mnt/sums$BOOT" -exec sync {} +
sync /mnt
while true; do dd if=/bin/fio of=/mnt/unsynced bs=64k oflag=direct 2>/dev/null; done &
sleep 1
cut-power
