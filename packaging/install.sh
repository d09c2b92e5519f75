#!/bin/sh
# install.sh PROGRAMS ROOT PREFIX lays out the programs of that folder, with all that goes with them, in ROOT/PREFIX.
# They may be for another architecture: what is generated comes from bin/scoria.
set -eu
umask 022
programs=$1 prefix=$3 to=$2$3

mkdir -p "$to/bin" "$to/lib/systemd/system" "$to/share/bash-completion/completions" "$to/share/zsh/site-functions" "$to/share/doc/scoria" "$to/share/scoria"
for name in scoria scoria-lsf scoria-ec2; do
	# A daemon may be running the old file, or about to start it.
	install -m 755 "$programs/$name" "$to/bin/.$name.new"
	mv -f "$to/bin/.$name.new" "$to/bin/$name"
done
bin/scoria link "$to/bin" >/dev/null
bin/scoria man "$to/share/man/man1"

bin/scoria completion zsh >"$to/share/zsh/site-functions/_scoria"
bin/scoria completion bash >"$to/share/bash-completion/completions/scoria"
for link in "$to"/bin/*; do
	[ "$(readlink "$link")" != scoria-lsf ] || ln -sf scoria "$to/share/bash-completion/completions/${link##*/}"
done

for unit in packaging/systemd/*.service; do
	sed "s|@BINDIR@/scoria|\"$prefix/bin/scoria\"|" "$unit" >"$to/lib/systemd/system/${unit##*/}"
done
for name in profile.lsf cshrc.lsf; do
	sed "s|@BINDIR@|$prefix/bin|" "packaging/$name" >"$to/share/scoria/$name"
done
cp -R README.md BENCHMARKS.md CONTRIBUTING.md docs examples "$to/share/doc/scoria"
cp packaging/default "$to/share/doc/scoria/examples/default"
chmod -R go+rX "$to/share/doc/scoria"
