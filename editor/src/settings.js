// The user's settings, as the server takes them.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const WINDOWS = process.platform === "win32";
const TRAINING = { epochs: "epochs", batchSize: "batch_size", maxRows: "max_rows", seed: "seed" };

async function launchSettings(file) {
  const settings = vscode.workspace.getConfiguration("evenhand", file);
  const cwd = vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath ?? path.dirname(file.fsPath);
  const named = settings
    .get("pythonPath")
    .replace("${workspaceFolder}", () => cwd)
    .replace(/^~(?=[\\/])/, os.homedir);
  return { python: named || (await usualPython(file, cwd)), data: file.fsPath, extra: settings.get("arguments"), cwd };
}

async function usualPython(file, folder) {
  const local = path.join(folder, ".venv", WINDOWS ? "Scripts/python.exe" : "bin/python");
  if (fs.existsSync(local)) return local;
  const extension = await vscode.extensions.getExtension("ms-python.python")?.activate();
  return extension?.environments?.getActiveEnvironmentPath(file).path ?? (WINDOWS ? "python" : "python3");
}

function trainingOptions(file) {
  const settings = vscode.workspace.getConfiguration("evenhand.training", file);
  const options = Object.entries(TRAINING).map(([setting, option]) => [option, settings.get(setting)]);
  return Object.fromEntries(options.filter(([, value]) => value !== null));
}

module.exports = { launchSettings, trainingOptions };
