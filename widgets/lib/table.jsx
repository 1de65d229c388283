import { isValidElement } from "react";
import { label } from "./format.js";

/**
 * `columns` are {title, cell: (row) => content, numeric, width}. Numeric cells sit right and never wrap;
 * a cell that holds a list shows it as a group's name, and a blank one as "unknown".
 */
export function Table({ columns, rows, className }) {
  const shown = columns.filter(Boolean);
  const content = (value) => (isValidElement(value) ? value : label(value));
  return (
    <table className={className}>
      <thead>
        <tr>
          {shown.map(({ title, numeric, width }, index) => (
            <th key={index} scope="col" className={numeric ? "eh-right" : "eh-wrap"} style={{ width }}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, position) => (
          <tr key={position}>
            {shown.map(({ cell, numeric }, index) => (
              <td key={index} className={numeric ? "eh-right eh-nowrap" : "eh-wrap"}>
                {content(cell(row))}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** `definitions` are {key, name, meaning, caution}, from widgets/definitions. */
export const Definitions = ({ definitions }) => (
  <Table
    className="eh-definitions"
    rows={definitions}
    columns={[
      { title: "Term", width: "21%", cell: ({ name }) => <b>{name}</b> },
      { title: "Meaning", cell: ({ meaning }) => meaning },
      definitions.some(({ caution }) => caution) && {
        title: "Take care",
        width: "38%",
        cell: ({ caution }) => caution ?? "",
      },
    ]}
  />
);
