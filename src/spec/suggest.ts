// It lives in mount-options/, which needs it too and may import nothing.
export { nearest } from "../mount-options/suggest";
