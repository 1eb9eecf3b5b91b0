// Plain JavaScript, because it runs on the system's Node before any dependency is there.
// For a global install from git, npm prepares its clone in global mode too, and so leaves out the build tools.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/vite')) {
  if (process.env.npm_config_global && !process.env.npm_config_install_links) {
    console.error('Add --install-links to the command. Without it npm links to a clone that it then deletes.');
    process.exit(1);
  }
  execSync('npm ci --global=false --prefix=. --include=dev --ignore-scripts', { stdio: 'inherit' });
}
