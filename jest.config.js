// A suite's place or name says which real parts it starts, and so which project runs it.
const project = (displayName, testMatch, testPathIgnorePatterns = []) => ({
  displayName,
  testMatch: testMatch.map((pattern) => `<rootDir>/test/${pattern}`),
  testPathIgnorePatterns,
  roots: ["<rootDir>/src", "<rootDir>/stacks", "<rootDir>/test"],
  transform: { "\\.ts$": ["ts-jest", { tsconfig: "<rootDir>/test/tsconfig.json" }] },
  moduleNameMapper: { "^cdktf-instance-volumes$": "<rootDir>/src/index.ts" },
});

// CI runs every suite that does not have this in its name.
const LONG = "\\.long\\.test\\.ts$";

module.exports = {
  testTimeout: 120_000,
  workerIdleMemoryLimit: "1GB",
  testSequencer: "<rootDir>/test/testbed/longest-first.mjs",
  projects: [
    project("unit", ["**/*.test.ts"], ["<rootDir>/test/(e2e|guest|upgrade)/", "\\.cluster\\.test\\.ts$", LONG]),
    project("upgrade", ["upgrade/**/*.test.ts"]),
    project("cluster", ["**/*.cluster.test.ts"], ["<rootDir>/test/(e2e|guest)/"]),
    project("e2e", ["e2e/**/*.test.ts"], [LONG]),
    project("guest", ["guest/**/*.test.ts"], [LONG]),
    project("long", ["**/*.long.test.ts"]),
  ],
};
