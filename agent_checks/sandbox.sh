# Usage: sandbox.sh HOME MODULES NODE COMMAND...
# Run as root of new user and mount namespaces. Hides the real home and temporary folders, and runs
# COMMAND as the ordinary user "dev", since some agents refuse to run as root.
set -eu
home=$1 modules=$2 node=$3
shift 3

# The three folders may lie under those that are about to be hidden, so they are mounted aside first.
mount -t tmpfs none /mnt
mkdir /mnt/dev /mnt/node_modules /mnt/node
mount --bind "$home" /mnt/dev
mount --bind -o ro "$modules" /mnt/node_modules
mount --rbind -o ro "$node" /mnt/node
echo "dev:x:1000:1000::/home/dev:/bin/bash" > /mnt/passwd
mount --bind /mnt/passwd /etc/passwd

for folder in "$HOME" /tmp /run; do mount -t tmpfs none "$folder"; done
mount --rbind /mnt /home
cd /home/dev
exec unshare --map-user=1000 --map-group=1000 "$@"
