#!/usr/bin/env bash
# Builds the test guest from the host's Debian archive: FOLDER/disk.img and FOLDER/vmlinuz.
# NAME is plain, postgres or kubernetes-node. The last also takes KUBELET, the path of that program.
# Packages are only unpacked, with no chroot and no mount, so none of their install scripts runs on the host.
set -euo pipefail
umask 022
PATH="$PATH:/usr/sbin:/sbin"

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
usage='Usage: build-image.sh FOLDER ROOT_PARTUUID NAME [KUBELET]'
target=${1:?$usage}
root_partuuid=${2:?$usage}
image=${3:?$usage}
kubelet=${4-}

# No jq, nvme-cli or kubectl: the bootstrap must do without them. The last three make other people's disks.
packages=(
  '?essential' init-system-helpers usr-is-merged mawk systemd-sysv udev kmod dbus iproute2 linux-image-cloud-amd64
  cloud-init curl fdisk lvm2 e2fsprogs xfsprogs cryptsetup-bin mdadm openssl
)
[[ $image != kubernetes-node ]] || packages+=(containerd runc busybox-static)
[[ $image != postgres ]] || packages+=(postgresql-15 passwd)

# Every process costs under emulation. cloud-init's four stages are folded into two by its cloud.cfg.
masked_units=(
  cloud-init-local.service cloud-config.service getty.target systemd-logind.service systemd-firstboot.service
  systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-random-seed.service
  systemd-journal-catalog-update.service systemd-journald-audit.socket systemd-machine-id-commit.service
  systemd-sysusers.service systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service
  systemd-tmpfiles-clean.timer systemd-user-sessions.service modprobe@.service proc-sys-fs-binfmt_misc.automount
  dev-hugepages.mount dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount
)
masked_generators=(cryptsetup getty gpt-auto hibernate-resume integritysetup rc-local run system-update sysv veritysetup)

mkdir -p "$(dirname "$target")"
work=$(mktemp -d "$(realpath "$target").XXXXXX")
trap 'rm -rf "$work"' EXIT
root="$work/root"

fetch() {
  mkdir -p "$work"/{archives,lists}/partial
  : >"$work/status"
  cat >"$work/apt.conf" <<CONF
Dir::State::status "$work/status";
Dir::Cache "$work";
Dir::Cache::archives "$work/archives";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un)";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
CONF
  local apt=(apt-get -qq -c "$work/apt.conf") download=(install --download-only --no-install-recommends "${packages[@]}")
  "${apt[@]}" "${download[@]}" 2>/dev/null && return
  # The host's lists are missing or stale. One of its other sources may fail to update; the download will tell.
  apt+=(-o "Dir::State::lists=$work/lists")
  "${apt[@]}" update || true
  "${apt[@]}" "${download[@]}"
}

unpack() {
  local name archive
  for name in bin sbin lib lib64; do
    mkdir -p "$root/usr/$name"
    ln -s "usr/$name" "$root/$name"
  done
  for archive in "$work"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$archive" | tar -x -C "$root" --keep-directory-symlink --no-same-owner \
      --exclude=./usr/share/{doc,man,info,locale,i18n}
  done
}

# Runs one of the guest's own programs on the host, with the guest's libraries.
guest_program() {
  local libraries="$root/usr/lib/x86_64-linux-gnu"
  "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$libraries/systemd" "$root/$1" "${@:2}"
}

# What the packages' install scripts would have done.
configure() {
  local name
  cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
  cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
  cp "$root/usr/share/libc-bin/nsswitch.conf" "$root/etc/"
  ln -s mawk "$root/usr/bin/awk"
  rm -rf "$root/var/run"
  ln -s ../run "$root/var/run"
  mkdir -p "$root"/{mnt,opt,srv,var/log/journal}
  echo "PARTUUID=$root_partuuid / ext4 defaults 0 0" >"$root/etc/fstab"
  cp -r "$here/root/." "$root/"
  chmod +x "$root"/usr/local/sbin/*

  ln -s root/usr/bin/kmod "$work/depmod" # its own link is absolute, and so leads out of the root
  guest_program ../depmod -b "$root" "$(basename "$root"/usr/lib/modules/*)"
  guest_program usr/bin/systemd-sysusers --root="$root" 2>/dev/null
  guest_program usr/bin/systemctl --quiet --root="$root" enable cloud-init cloud-final test-agent
  for name in "${masked_units[@]}"; do ln -s /dev/null "$root/etc/systemd/system/$name"; done
  for name in "${masked_generators[@]}"; do rm "$root/usr/lib/systemd/system-generators/systemd-$name-generator"; done
  PYTHONHOME="$root/usr" guest_program usr/bin/python3 -S -m compileall -qq -s "$root" -p / \
    --invalidation-mode unchecked-hash "$root"/usr/lib/python3*
}

# No registry can be reached, so the one container image, which also serves as the pause image, is made of busybox.
write_container_image() {
  local folder="$work/container" applet digest
  install -D "$root/usr/bin/busybox" "$folder/layer/bin/busybox"
  for applet in $("$folder/layer/bin/busybox" --list | grep -vx busybox); do
    ln -s busybox "$folder/layer/bin/$applet"
  done
  tar -c -f "$folder/layer.tar" --owner=0 --group=0 -C "$folder/layer" bin
  read -r digest _ < <(sha256sum "$folder/layer.tar")
  cat >"$folder/config.json" <<JSON
{"architecture": "amd64", "os": "linux", "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "86400"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}}
JSON
  echo '[{"Config": "config.json", "RepoTags": ["localhost/busybox:1"], "Layers": ["layer.tar"]}]' \
    >"$folder/manifest.json"
  tar -c -f "$root/opt/busybox.tar" -C "$folder" manifest.json config.json layer.tar
}

# As on EKS, containerd starts by itself, and the kubelet is left for the user data to start.
configure_kubernetes_node() {
  cp -r "$here/kubernetes-node/." "$root/"
  install "$kubelet" "$root/usr/bin/kubelet"
  touch "$root/etc/resolv.conf"
  write_container_image
  guest_program usr/bin/systemctl --quiet --root="$root" enable containerd import-image
}

# PostgreSQL waits in /opt until the stand-in for apt-get installs it. Its JIT compiler would double the image.
configure_postgres() {
  cp -r "$here/postgres/." "$root/"
  chmod +x "$root"/usr/local/sbin/*
  mv "$root/usr/lib/postgresql" "$root/opt/postgresql"
  rm -r "$root"/opt/postgresql/15/lib/{bitcode,llvmjit*} "$root"/usr/lib/x86_64-linux-gnu/lib{LLVM,z3}*
}

pack() {
  local as_root=()
  ((EUID == 0)) || as_root=(fakeroot)
  mkdir "$work/image"
  mv "$root"/boot/vmlinuz-* "$work/image/vmlinuz"
  truncate --size 4G "$work/image/disk.img"
  printf 'label: gpt\nstart=2048, size=4094MiB, uuid=%s\n' "$root_partuuid" |
    sfdisk --quiet --no-reread --no-tell-kernel "$work/image/disk.img"
  "${as_root[@]}" mkfs.ext4 -q -F -E offset=1048576,lazy_itable_init=0 -d "$root" "$work/image/disk.img" 4094M
  mv -T "$work/image" "$target"
}

fetch
unpack
configure
[[ $image == plain ]] || "configure_${image//-/_}"
pack
