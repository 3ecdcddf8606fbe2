# shellcheck shell=sh
# What the checks share. They run in the guest, under `sh -e`.

# expect WHAT FOUND WANTED
expect() {
  [ "$2" = "$3" ] || { echo "FAILED: $1 is '$2', and must be '$3'" && exit 1; }
  echo "ok: $1 is $3"
}

# field FILE NAME: of what nvme-cli has printed as JSON.
field() {
  sed -n "s/^ *\"$2\" *: *\"\{0,1\}\([^\"]*[^\", ]\).*/\1/p" "$1" | head -n 1
}

# make_tree FOLDER FILES: of random bytes, in sizes from under a sector to 200 KB.
make_tree() {
  for number in $(seq "$2"); do
    mkdir -p "$1/$((number % 4))"
    dd if=/dev/urandom of="$1/$((number % 4))/$number" bs=$((number * number * 389 % 200000)) \
      count=1 iflag=fullblock 2>/dev/null
  done
}

# round_trip TYPE DEVICE FILES: writes a tree, mounts again, and compares.
round_trip() {
  rm -rf /tmp/tree
  make_tree /tmp/tree "$3"
  mount -t "$1" "$2" /mnt
  rm -rf /mnt/tree
  cp -r /tmp/tree /mnt
  umount /mnt
  echo 3 >/proc/sys/vm/drop_caches
  mount -t "$1" "$2" /mnt
  diff -r /tmp/tree /mnt/tree
  umount /mnt
  echo "ok: $3 files on $1 are the same after a remount"
}
