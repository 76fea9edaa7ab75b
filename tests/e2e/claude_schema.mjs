// Writes hdrd/harnesses/claude_settings.json: the values for which Claude Code skips a whole settings file.
//
//   npm install --prefix FOLDER typescript@5 @anthropic-ai/claude-agent-sdk
//   node tests/e2e/claude_schema.mjs FOLDER > hdrd/harnesses/claude_settings.json
//
// The SDK publishes the settings' types, but Claude Code forgives many mistakes. So each setting is tried
// with every type of value in the SDK's own loader, and only what it rejects is written down.
import fs from "node:fs"
import { createRequire } from "node:module"
import os from "node:os"
import path from "node:path"

const modules = path.resolve(process.argv[2], "node_modules")
const sdk = `${modules}/@anthropic-ai/claude-agent-sdk`
const ts = createRequire(`${modules}/`)("typescript")
const project = fs.mkdtempSync(`${os.tmpdir()}/schema-`)
process.env.CLAUDE_CONFIG_DIR = `${project}/user`
const { resolveSettings, HOOK_EVENTS } = await import(`${sdk}/sdk.mjs`)
const source = ts.createSourceFile("sdk.d.ts", fs.readFileSync(`${sdk}/sdk.d.ts`, "utf8"), ts.ScriptTarget.Latest)
const SAMPLES = { null: null, boolean: true, integer: 1, number: 0.5, string: "x", array: [], object: {} }
const UNPUBLISHED_CHOICES = ["manual", "default", "auto", "max", ""]

async function loads(settings) {
  fs.writeFileSync(`${project}/.claude/settings.json`, JSON.stringify({ agent: "mark", language: "mark", ...settings }))
  const { effective } = await resolveSettings({ cwd: project, settingSources: ["project"] })
  return effective.agent === "mark" || effective.language === "mark"
}

function options(type) {
  if (ts.isParenthesizedTypeNode(type)) return options(type.type)
  return ts.isUnionTypeNode(type) ? type.types.flatMap(options) : [type]
}
const fields = (type) => type.members.filter(ts.isPropertySignature)
const choices = (type) => options(type).flatMap((each) => each.literal?.text ?? [])

function example(type) {
  const [first] = options(type)
  if (ts.isTypeLiteralNode(first)) {
    const required = fields(first).filter((field) => !field.questionToken)
    return Object.fromEntries(required.map((field) => [field.name.text, example(field.type)]))
  }
  if (ts.isArrayTypeNode(first)) return []
  const byKeyword = { [ts.SyntaxKind.NumberKeyword]: 1, [ts.SyntaxKind.BooleanKeyword]: true }
  return first.literal?.text ?? byKeyword[first.kind] ?? "x"
}

// `within(value)` is a settings file that has the value in this place.
async function schemaOf(type, within) {
  const schema = {}
  const published = options(type)
  const objects = published.filter(ts.isTypeLiteralNode)
  const array = published.find(ts.isArrayTypeNode)
  const has = (kind) => published.some((each) => each.kind === kind)
  const isNumber = has(ts.SyntaxKind.NumberKeyword)
  const isText = has(ts.SyntaxKind.StringKeyword)
  const declared = { object: objects.length, array, integer: isNumber, string: isText || choices(type).length }
  const types = []
  for (const [name, value] of Object.entries(SAMPLES)) if (declared[name] || (await loads(within(value)))) types.push(name)
  if (isNumber && !types.includes("number") && (await loads(within(100.5)))) types.push("number")
  if (types.length < Object.keys(SAMPLES).length) schema.type = types
  if (isNumber && !(await loads(within(-1)))) schema[(await loads(within(0))) ? "minimum" : "exclusiveMinimum"] = 0
  if (!isText && choices(type).length && !(await loads(within("x")))) {
    schema.enum = choices(type)
    for (const choice of UNPUBLISHED_CHOICES) if (!schema.enum.includes(choice) && (await loads(within(choice)))) schema.enum.push(choice)
  }
  if (array && (await loads(within([])))) keep(schema, "items", await schemaOf(array.elementType, (value) => within([value])))
  if (objects.length === 1) Object.assign(schema, await objectSchema(objects[0], within))
  for (const object of objects.length > 1 ? objects : []) {
    const tag = example(object).type
    if (tag === "command") keep(schema, "ifCommand", await objectSchema(object, within))
  }
  return schema
}

async function objectSchema(type, within) {
  const schema = {}
  const properties = {}
  const base = ts.isInterfaceDeclaration(type) ? {} : example(type)
  if (!(await loads(within(base)))) return schema
  const at = (name) => (value) => within({ ...base, [name]: value })
  for (const { name, type: inner } of fields(type)) {
    const isHooks = ts.isInterfaceDeclaration(type) && name.text === "hooks"
    keep(properties, name.text, await (isHooks ? hooksSchema : schemaOf)(inner, at(name.text)))
    if (name.text in base && !(await loads(at(name.text)(undefined)))) (schema.required ??= []).push(name.text)
  }
  keep(schema, "properties", properties)
  const rest = type.members.find(ts.isIndexSignatureDeclaration)
  if (rest && !fields(type).length) keep(schema, "additionalProperties", await schemaOf(rest.type, at("a@b")))
  return schema
}

// A mistake under most events costs only that entry.
async function hooksSchema(type, within) {
  const groups = type.members[0].type
  const schema = await schemaOf(type, within)
  const properties = {}
  for (const event of HOOK_EVENTS) {
    const at = (value) => within({ [event]: value })
    if (!(await loads(at([{ hooks: [{ type: "command" }] }])))) properties[event] = await schemaOf(groups, at)
  }
  return { type: schema.type, properties }
}

function keep(object, name, value) {
  if (Object.keys(value).length) object[name] = value
}

fs.mkdirSync(`${project}/.claude`)
const settings = source.statements.find((each) => ts.isInterfaceDeclaration(each) && each.name.text === "Settings")
const { properties } = await objectSchema(settings, (value) => value)
const lines = Object.entries(properties).map(([name, schema]) => `${JSON.stringify(name)}: ${JSON.stringify(schema)}`)
console.log(`{\n${lines.join(",\n")}\n}`)
fs.rmSync(project, { recursive: true })
