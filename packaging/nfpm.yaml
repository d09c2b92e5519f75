name: scoria
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: The Scoria project
homepage: https://github.com/scoria-sched/scoria
description: |
  Batch scheduler that takes the place of LSF and OpenLava
  People submit with bsub, and administrators write lsb.queues. No daemon
  is started on installation: enable scoria, scoria-master or scoria-agent.
contents:
  - { src: dist/stage/usr/bin/*, dst: /usr/bin }
  - { src: dist/stage/usr/lib/systemd/system/*, dst: /usr/lib/systemd/system }
  - { src: dist/stage/usr/share/man/man1/*, dst: /usr/share/man/man1 }
  - { src: dist/stage/usr/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions }
  - { src: dist/stage/usr/share/zsh/site-functions/_scoria, dst: /usr/share/zsh/site-functions/_scoria, packager: rpm }
  - { src: dist/stage/usr/share/zsh/site-functions/_scoria, dst: /usr/share/zsh/vendor-completions/_scoria, packager: deb }
  - { src: dist/stage/usr/share/doc/scoria, dst: /usr/share/doc/scoria, type: tree }
  - { src: dist/stage/usr/share/scoria, dst: /usr/share/scoria, type: tree }
  - { src: packaging/default, dst: /etc/default/scoria, type: config|noreplace, file_info: { mode: 0644 } }
scripts:
  postinstall: packaging/reload.sh
  preremove: packaging/remove.sh
  postremove: packaging/reload.sh
rpm:
  buildhost: localhost
