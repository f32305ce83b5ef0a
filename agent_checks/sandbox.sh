# Usage: sandbox.sh HOME MODULES NODE VENV PYTHON PACKAGE COMMAND...
# Run as root of new user and mount namespaces. Hides the real home and temporary folders, and runs
# COMMAND as the ordinary user "dev", since some agents refuse to run as root. The last three
# folders, which the MCP server runs from, stay where they are, read-only.
set -eu
home=$1 modules=$2 node=$3 venv=$4 python=$5 package=$6
shift 6

# The folders may lie under those that are about to be hidden, so they are mounted aside first.
mount -t tmpfs none /mnt
mkdir /mnt/dev /mnt/node_modules /mnt/node
mount --bind "$home" /mnt/dev
mount --bind -o ro "$modules" /mnt/node_modules
mount --rbind -o ro "$node" /mnt/node
for folder in "$venv" "$python" "$package"; do
    mkdir -p "/mnt/server$folder"
    mount --rbind -o ro "$folder" "/mnt/server$folder"
done
echo "dev:x:1000:1000::/home/dev:/bin/bash" > /mnt/passwd
mount --bind /mnt/passwd /etc/passwd

for folder in "$HOME" /tmp /run; do mount -t tmpfs none "$folder"; done
mount --rbind /mnt /home
for folder in "$venv" "$python" "$package"; do
    mkdir -p "$folder"
    mount --rbind "/home/server$folder" "$folder"
done
cd /home/dev
exec unshare --map-user=1000 --map-group=1000 "$@"
