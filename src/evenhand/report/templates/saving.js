// In a VS Code panel, the editor saves files.
const editor = window.acquireVsCodeApi?.();

function save(name, content, type) {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  if (editor) return editor.postMessage({ save: name, bytes });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function fileName(title) {
  return (
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 80) ?? "table"
  );
}

function csvCell(value) {
  return typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : (value ?? "");
}

function csv(rows) {
  return "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}
