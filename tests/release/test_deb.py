# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Debian package, which is slow to compress."""

from harness import BUILD, ProgramTest


class DebianPackage(ProgramTest):
    def test_it_unpacks_and_scores(self):
        self.call("make", "-C", BUILD, "--assume-old=all", "deb")
        (package,) = BUILD.glob("build/fovea_*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends").stdout
        self.assertRegex(depends, "libjansson4.*libjansson-dev")  # pkg-config needs the latter
        self.assertRegex(depends, "libxml2 .*libyaml-0-2.*libyaml-dev, libxml2-dev")
        self.call("dpkg-deb", "--extract", package, "root")
        self.assertIn(
            "no gate", self.call("root/usr/bin/fovea", "compare", "ref.mkv", "dis.mkv").stdout
        )
        (pc,) = self.folder.glob("root/usr/lib/*/pkgconfig/fovea.pc")
        self.assertTrue(pc.read_text().startswith("prefix=/usr\n"))
