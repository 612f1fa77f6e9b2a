#!/bin/sh
# Install one build of the PyTorch that ./constraints.txt pins, or fail and install no other.
#
#   scripts/install_torch.sh PYTHON VARIANT      a variant is cpu, or one for CUDA such as cu132
#
# pip's own sources are tried first, and then PyTorch's index or the mirror of it in $TORCH_INDEX.
set -eu

python=$1
wanted="$(grep '^torch==' constraints.txt)+$2"
index="${TORCH_INDEX:-https://download.pytorch.org/whl}/$2"

install() {
    "$python" -m pip install --quiet --constraint constraints.txt "$@" "$wanted"
}

install 2>/dev/null || install --extra-index-url "$index" --retries 1 --timeout 15 || {
    echo "$wanted cannot be had from $index." >&2
    exit 1
}
