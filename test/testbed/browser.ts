import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { scratchFile } from "./files";
import { tool, TOOLS } from "./tools";

const UNPACKED = join(TOOLS, "browser");
const LIBRARIES = ["usr/lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu/pulseaudio", "lib/x86_64-linux-gnu"];

/** Debian's Chromium as `scripts/setup.sh` unpacks it, or else the one on the PATH. It can resolve no name. */
export function launchBrowser() {
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
  const executablePath = join(UNPACKED, "usr/lib/chromium/chromium");
  if (!existsSync(executablePath)) return chromium.launch({ executablePath: tool("chromium"), args });
  const fonts = `<fontconfig>
    <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
    <dir>${UNPACKED}/usr/share/fonts</dir>
    <alias binding="strong"><family>sans</family><prefer><family>Liberation Sans</family></prefer></alias>
    <cachedir prefix="xdg">fontconfig</cachedir>
  </fontconfig>`;
  const env = {
    ...process.env,
    LD_LIBRARY_PATH: LIBRARIES.map((folder) => join(UNPACKED, folder)).join(delimiter),
    FONTCONFIG_FILE: scratchFile("fonts.conf", fonts),
  };
  return chromium.launch({ executablePath, args, env });
}
