// A second verifier of a receipt's hashes and signatures, written from
// docs/receipts.md. Usage: node verify.mjs RECEIPT JWKS
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import process from "node:process";

const [{ signature, ...receipt }, jwks] = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));

const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
const hex = (...parts) => sha256(...parts).toString("hex");
const bytes = (text) => Buffer.from(text, "base64url");

function jcs(value) {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(jcs).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${jcs(value[name])}`).join(",")}}`;
}

function open(jws, typ) {
  const [header, payload, value] = jws.split(".");
  const fields = JSON.parse(bytes(header));
  const key = createPublicKey({ format: "jwk", key: jwks.keys.find(({ kid }) => kid === fields.kid) });
  assert.equal(fields.typ, typ);
  assert(verify("sha256", Buffer.from(`${header}.${payload}`), { key, dsaEncoding: "ieee-p1363" }, bytes(value)));
  return JSON.parse(bytes(payload));
}

function rootOf(leaf, index, size, proof) {
  if (size === 1) {
    assert.equal(proof.length, 0);
    return sha256("\x00", leaf);
  }
  let left = 1;
  while (left * 2 < size) left *= 2;
  const [sibling, rest] = [Buffer.from(proof.at(-1), "hex"), proof.slice(0, -1)];
  return index < left
    ? sha256("\x01", rootOf(leaf, index, left, rest), sibling)
    : sha256("\x01", sibling, rootOf(leaf, index - left, size - left, rest));
}

// This reads only an ES256 passkey, whose COSE key ends in x, three bytes, and y.
function checkPasskey(signed, statement) {
  const cose = bytes(signed.public_key);
  const [x, y] = [cose.subarray(-67, -35), cose.subarray(-32)].map((part) => part.toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const clientData = bytes(signed.client_data_json);
  assert.equal(JSON.parse(clientData).challenge, sha256(statement).toString("base64url"));
  assert(verify("sha256", Buffer.concat([bytes(signed.authenticator_data), sha256(clientData)]), key, bytes(signed.value)));
}

assert.equal(open(signature, "argseal-receipt+json").receipt_hash, hex(jcs(receipt)));
const checkpoint = open(receipt.checkpoint, "argseal-checkpoint+json");
assert.equal(checkpoint.iss, receipt.issuer);

let passkeys = 0;
const salted = (salt, value) => value && hex(Buffer.from(salt, "hex"), jcs(value));
for (const event of receipt.events) {
  const { index, time, type, body, withheld_hash, proof } = event;
  const body_hash = salted(event.salt, body) ?? event.body_hash;
  const names_hash = salted(event.names_salt, event.names) ?? event.names_hash;
  const leaf = jcs({ approval_id: receipt.approval_id, body_hash, names_hash, time, type, withheld_hash });
  assert.equal(rootOf(leaf, index, checkpoint.size, proof).toString("hex"), checkpoint.root);
  const signed = body?.answer?.proof?.signature;
  if (signed?.kind === "passkey") {
    checkPasskey(signed, ["argseal-decision-v1", body.issuer, receipt.approval_id, body.answer.card_digest, body.answer.decision, signed.nonce].join("\n"));
    passkeys++;
  }
}

const { request } = receipt.events[0].body;
assert.deepEqual([receipt.call, receipt.card], [request.call, request.card]);
const exactly = (_, value, { source }) => (typeof value === "number" && /^-?\d+$/.test(source) ? BigInt(source) : value);
assert.equal(receipt.call.args_hash, hex(jcs(receipt.call.args ?? JSON.parse(receipt.call.args_text, exactly))));
assert.equal(request.card_digest, hex(jcs(receipt.card)));
process.stdout.write(`valid; passkey signatures: ${passkeys}\n`);
