#!/usr/bin/env bash
# Installs what the named sets need, and does nothing for one that is ready.
#   packages    node_modules
#   aws         Terraform, OpenTofu, the AWS provider and the emulator
#   aws-cli     the AWS CLI, which a runbook uses
#   providers   the Kubernetes, kubectl and Helm providers
#   kubernetes  etcd and the control plane
#   kubelet     the kubelet, which goes into the guest
#   qemu        Debian's QEMU, and what builds the guest's image
#   ci          Debian's Python and git, which a bare CI image lacks
#   ceph        Debian's Ceph, only unpacked, so that the host gets no service
#   browser     Debian's Chromium, also only unpacked
#   prometheus  Debian's, likewise, for its promtool
#   iam         the evaluator of IAM policies: a program that tests run, and no dependency, as it is AGPL
#   lint        ShellCheck and actionlint
#   node-lts    a second Node, for the packaging tests
#   cdktn       CDKTF's successor, under CDKTF's package names
#   releases    each release, built from git history, for the upgrade tests
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

on_path() {
  local program
  for program in "$@"; do command -v "$program" >/dev/null || return 1; done
}

# A set is installed whole, so that its versions are ones that were tested together.
install_set() {
  local prefix="$PWD/.tools/$1" manager
  shift
  [[ -f "$prefix/.installed" && "$(<"$prefix/.installed")" == "$*" ]] && return
  for manager in micromamba mamba conda; do
    on_path "$manager" || continue
    echo "Installing $* into $prefix" >&2
    rm -rf "$prefix"
    "$manager" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/.installed"
    return
  done
  echo "These conda-forge packages are needed: $*" >&2
  echo "Install micromamba, mamba or conda and run this again, or put those programs on the PATH" \
    "(with IVOL_PROVIDER_MIRROR naming a Terraform filesystem mirror that holds the AWS provider)." >&2
  exit 2
}

# Unlike the other sets, Debian's packages go into the system, so this needs root or sudo.
install_debian() {
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! on_path apt-get; then
    echo "These Debian 12 packages are needed, and there is no apt-get here: ${missing[*]}" >&2
    exit 2
  fi
  echo "Installing the Debian packages ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Unpacks Debian's packages, with those of their dependencies that the host lacks. None of their install scripts runs.
unpack_debian() {
  local prefix="$PWD/.tools/$1" archive
  shift
  [[ -f "$prefix/.installed" && "$(<"$prefix/.installed")" == "$*" ]] && return
  if ! on_path apt-get; then
    echo "These Debian 12 packages are needed, and there is no apt-get here: $*" >&2
    exit 2
  fi
  echo "Unpacking $* into $prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$prefix"/{archives,lists}/partial
  # With lists of its own, since the host's may be stale, and only root can update those.
  local apt=(apt-get -qq -o "Dir::Cache=$prefix/archives" -o "Dir::Cache::archives=$prefix/archives"
    -o "Dir::State::lists=$prefix/lists" -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  "${apt[@]}" install --reinstall --download-only --no-install-recommends "$@" >&2
  for archive in "$prefix"/archives/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
  rm -rf "$prefix"/{archives,lists}
  echo "$*" >"$prefix/.installed"
}

install_packages() {
  [[ -f node_modules/.package-lock.json && ! package-lock.json -nt node_modules/.package-lock.json ]] && return
  echo "Installing npm packages" >&2
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
}

# npm packages that stay out of ours. The test bed's folder of that name lists them.
install_apart() {
  local wanted=test/testbed/$1/package.json prefix=.tools/$1
  cmp -s "$wanted" "$prefix/.installed" && return
  echo "Installing $1 into $PWD/$prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$prefix"
  cp "$wanted" "$prefix"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
  cp "$wanted" "$prefix/.installed"
}

# A release gets its own locked dependencies. It shares today's compiler, and the peers, as a user's project would.
build_release() {
  local commit=$1 prefix=.tools/releases/$1
  [[ -f "$prefix/.installed" && "$(<"$prefix/.installed")" == "$commit" ]] && return
  git cat-file -e "$commit^{commit}" 2>/dev/null || {
    echo "The upgrade tests build $commit, which this clone lacks. Run: git fetch --unshallow" >&2
    exit 2
  }
  install_packages
  echo "Building $commit in $PWD/$prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$prefix"
  git archive "$commit" | tar -x -C "$prefix"
  (cd "$prefix" && npm ci --omit=dev --omit=peer --omit=optional --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error) >&2
  node_modules/.bin/tsc -p "$prefix/tsconfig.build.json" --noCheck
  echo "$commit" >"$prefix/.installed"
}

for set in "$@"; do
  case "$set" in
    packages) install_packages ;;
    aws)
      { on_path terraform tofu moto_server && [[ -d "${IVOL_PROVIDER_MIRROR:-}" ]]; } ||
        install_set aws terraform=1.15.5 opentofu=1.11.5 terraform-provider-aws=6.25.0 moto=5.1.22 flask flask-cors
      ;;
    aws-cli) install_set aws-cli awscli=2.36.47 ;;
    providers)
      install_set providers terraform-provider-kubernetes=3.1.0 terraform-provider-kubectl=2.1.3 terraform-provider-helm=3.1.2
      ;;
    kubernetes)
      on_path etcd kubectl kube-apiserver kube-scheduler kube-controller-manager ||
        install_set kubernetes kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd
      ;;
    kubelet) install_set kubelet kubernetes-node=1.34.3 ;;
    qemu) install_debian qemu-system-x86 fdisk e2fsprogs openssl fakeroot ;;
    ci) install_debian python3 git ;;
    ceph) unpack_debian ceph ceph-mon ceph-mgr ceph-osd ceph-base ceph-common ceph-mgr-modules-core ;;
    browser) on_path chromium || unpack_debian browser chromium fonts-liberation ;;
    prometheus) on_path promtool || unpack_debian prometheus prometheus ;;
    lint) on_path shellcheck actionlint || install_set lint shellcheck actionlint ;;
    node-lts) install_set node-lts nodejs=24 ;;
    releases) for commit in 9084ae5 c189d14; do build_release "$commit"; done ;;
    cdktn | iam) install_apart "$set" ;;
    *)
      echo "Unknown set '$set'. The sets are listed at the top of scripts/setup.sh." >&2
      exit 2
      ;;
  esac
done
