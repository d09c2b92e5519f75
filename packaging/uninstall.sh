#!/bin/sh
# uninstall.sh FOLDER takes away what install.sh laid out there, and leaves the state folder.
set -eu
cd "$1"
for link in bin/*; do
	name=${link#bin/}
	[ "$(readlink "$link")" != scoria-lsf ] || rm -f "$link" "share/man/man1/$name.1" "share/bash-completion/completions/$name"
done
rm -f bin/scoria bin/scoria-lsf bin/scoria-ec2 share/man/man1/scoria.1 share/man/man1/scoria-ec2.1
rm -f share/bash-completion/completions/scoria share/zsh/site-functions/_scoria
rm -f lib/systemd/system/scoria.service lib/systemd/system/scoria-master.service lib/systemd/system/scoria-agent.service
rm -rf share/doc/scoria share/scoria
